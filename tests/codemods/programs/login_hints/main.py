"""Tell an operator how to sign in to an agent."""

from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentSkill,
    APIKeySecurityScheme,
    ClientCredentialsOAuthFlow,
    HTTPAuthSecurityScheme,
    In,
    OAuth2SecurityScheme,
    OAuthFlows,
    SecurityScheme,
)

SCHEMES = {
    "key": SecurityScheme(root=APIKeySecurityScheme(name="X-Key", in_=In.header)),
    "jwt": SecurityScheme(root=HTTPAuthSecurityScheme(scheme="bearer", bearer_format="JWT")),
    "sso": SecurityScheme(
        root=OAuth2SecurityScheme(
            flows=OAuthFlows(
                client_credentials=ClientCredentialsOAuthFlow(
                    token_url="https://id.test/token", scopes={"pay": "Make payments"}
                )
            )
        )
    ),
}
card = AgentCard(
    name="Payroll",
    description="Pays people",
    url="https://payroll.test/a2a",
    version="3.1",
    protocol_version="0.3.0",
    capabilities=AgentCapabilities(push_notifications=True, state_transition_history=False),
    skills=[AgentSkill(id="pay", name="Pay", description="Runs the payroll", tags=["money"])],
    default_input_modes=["text"],
    default_output_modes=["text"],
    security_schemes=SCHEMES,
    security=[{"key": [], "jwt": []}, {"sso": ["pay"]}],
    supports_authenticated_extended_card=True,
)


def hint(wrapper: SecurityScheme) -> str:
    scheme = wrapper.root
    if isinstance(scheme, APIKeySecurityScheme):
        return f"{scheme.name} in the {scheme.in_.value}"
    if scheme.type == "http":
        return f"{scheme.scheme} token"
    return f"token from {scheme.flows.client_credentials.token_url}"


print(card.name, "at", card.url)
for number, option in enumerate(card.security or [], 1):
    for name in sorted(option):
        print(f"option {number}: {hint(card.security_schemes[name])}, scopes {option[name]}")
print("more after sign-in:", card.supports_authenticated_extended_card)
print("says whether it streams:", card.capabilities.streaming is not None)
print("has examples:", card.skills[0].examples is not None)
