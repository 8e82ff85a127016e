"""Keys from PEM files, and the detached JWS signatures that they make and check."""

import hashlib
from pathlib import Path
from typing import Final

import jwt
import rfc8785
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from jwt.algorithms import ECAlgorithm
from jwt.utils import base64url_encode, der_to_raw_signature

from a2a_translator.card import Signature

_Private = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey | ed25519.Ed25519PrivateKey
_Public = ec.EllipticCurvePublicKey | rsa.RSAPublicKey | ed25519.Ed25519PublicKey

_CURVES: Final = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
_UNSUPPORTED: Final = "use an EC key on P-256, P-384 or P-521, Ed25519, or RSA of 2048 bits or more"
_UNREADABLE: Final = (OSError, TypeError, ValueError, UnsupportedAlgorithm)
_THUMBPRINTED: Final = {"crv", "e", "kty", "n", "x", "y"}


class SigningKey:
    """Gives one payload one signature, so that all workers and replicas serve the same bytes."""

    def __init__(self, path: Path, key_id: str | None = None) -> None:
        try:
            key = load_pem_private_key(path.read_bytes(), password=None)
        except _UNREADABLE:
            raise ValueError(
                f"{path} is not a PEM private key without a password; "
                "make one with: openssl genpkey -algorithm ed25519 -out card-key.pem"
            ) from None
        if not isinstance(key, _Private):
            raise ValueError(_UNSUPPORTED)
        self._key = key
        self._algorithm = _algorithms(key.public_key())[0]
        self._jws = jwt.PyJWS()
        if isinstance(usual := self._jws.get_algorithm_by_name(self._algorithm), ECAlgorithm):
            self._jws.unregister_algorithm(self._algorithm)
            self._jws.register_algorithm(self._algorithm, _RepeatableEcdsa(usual.hash_alg))
        self._header = {"typ": "JOSE", "kid": key_id or _thumbprint(key.public_key())}

    def sign(self, payload: bytes) -> Signature:
        token = self._jws.encode(payload, self._key, self._algorithm, self._header)
        protected, _, signature = token.split(".")
        return Signature(protected, signature)


class TrustedKey:
    def __init__(self, path: Path) -> None:
        try:
            key = load_pem_public_key(path.read_bytes())
        except _UNREADABLE:
            raise ValueError(
                f"{path} is not a PEM public key; "
                "get one from the agent's key with: openssl pkey -pubout -in KEY_FILE"
            ) from None
        if not isinstance(key, _Public):
            raise ValueError(_UNSUPPORTED)
        self._key = key
        self._algorithms = _algorithms(key)

    def made(self, signature: Signature, payload: bytes) -> bool:
        """The header's `kid` and `jku` are ignored: a card does not choose who vouches for it."""
        token = f"{signature.protected}.{base64url_encode(payload).decode()}.{signature.signature}"
        try:
            jwt.api_jws.decode(token, self._key, self._algorithms)
        except jwt.PyJWTError:
            return False
        return True


class _RepeatableEcdsa(ECAlgorithm):
    """RFC 6979."""

    def sign(self, msg: bytes, key: ec.EllipticCurvePrivateKey) -> bytes:
        signature = key.sign(msg, ec.ECDSA(self.hash_alg(), deterministic_signing=True))
        return der_to_raw_signature(signature, key.curve)


def _algorithms(key: _Public) -> list[str]:
    """Those that fit the key. The first is the one to sign with."""
    if isinstance(key, ed25519.Ed25519PublicKey):
        return ["EdDSA"]
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= 2048:
        return ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]
    if isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in _CURVES:
        return [_CURVES[key.curve.name]]
    raise ValueError(_UNSUPPORTED)


def _thumbprint(key: _Public) -> str:
    """RFC 7638."""
    jwk = jwt.get_algorithm_by_name(_algorithms(key)[0]).to_jwk(key, as_dict=True)
    members = rfc8785.dumps({name: jwk[name] for name in _THUMBPRINTED & jwk.keys()})
    return base64url_encode(hashlib.sha256(members).digest()).decode()
