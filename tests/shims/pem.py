"""Keys and certificates, made for one test run."""

import ipaddress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from tests.interop.processes import HOST

GENERATORS = {
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "ES384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "ES512": lambda: ec.generate_private_key(ec.SECP521R1()),
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "PS256": lambda: rsa.generate_private_key(65537, 2048),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


class KeyFiles(NamedTuple):
    alg: str
    private: Path
    public: Path


class CertificateFiles(NamedTuple):
    cert: Path
    key: Path


def write_private(path, key, encryption=None):
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, encryption or NoEncryption())
    path.write_bytes(pem)
    return path


def key_files(folder, name, alg="ES256"):
    key, public = GENERATORS[alg](), folder / f"{name}.pub"
    public.write_bytes(
        key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    return KeyFiles(alg, write_private(folder / f"{name}.key", key), public)


class Authority:
    def __init__(self, folder, name):
        self._folder, self._name, self._key = folder, name, GENERATORS["ES256"]()
        signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        constraints = x509.BasicConstraints(ca=True, path_length=0)
        self.cert = self._certify(name, self._key, constraints, signs_certificates)

    def issue(self, name, address=HOST):
        key = GENERATORS["ES256"]()
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        cert = self._certify(name, key, names)
        return CertificateFiles(cert, write_private(self._folder / f"{name}.key", key))

    def _certify(self, name, key, *extensions):
        now = datetime.now(timezone.utc)
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string(f"CN={self._name}"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=1),
        )
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        path = self._folder / f"{name}.crt"
        path.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM))
        return path
