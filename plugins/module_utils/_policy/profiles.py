"""The profiles' keys. The profile role renders them from here too."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._facts.record import Allowances
from .._openclaw.channels import Audience
from .._openclaw.words import ACCESS, MODES, Mode, is_weaker


class Profile(NamedTuple):
    name: str
    sandbox: dict[str, str]
    allowances: Allowances = Allowances()

    @property
    def mode(self) -> Mode:
        return Mode(self.sandbox["mode"])

    def distrusts(self, audience: Audience) -> bool:
        """Whether an agent with this audience has untrusted senders."""
        if self.mode is Mode.ALL:
            return audience is not Audience.OWNER
        return self.mode is Mode.NON_MAIN and audience is Audience.PUBLIC

    def defeated_by(self, key: str, value: Any) -> bool:
        """Whether this `mode` or `workspaceAccess` is weaker than the profile's."""
        return key in self.sandbox and is_weaker(value, self.sandbox[key], MODES if key == "mode" else ACCESS)


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("personal", {"mode": "off"}),
        Profile("team", {"mode": "non-main"}),
        Profile("production", {"mode": "all", "workspaceAccess": "none"}),
    )
}


def profile_with(mode: str) -> Profile:
    return next(profile for profile in PROFILES.values() if profile.mode == mode)
