"""How a feature node that names no backbone comes to run the one that the profile needs.

Profiles that named none hold either the first release's class token or the `detail` read-out. The
node starts with the class token, which is what an older recognizer expects. Each recognizer keeps
naming the one that it wants on `features/wanted`, and the node follows.
"""

import math

from lvq_perception.profile.folder import Header
from lvq_perception.vision.backbones import CLASS_TOKEN_BACKBONE, DEFAULT_BACKBONE

_REMEMBER_FOR = 3.0
"""Seconds for which a request for the class token outweighs any other. Recognizers ask twice a
second."""


def wanted_backbone(header: Header) -> str:
    """What a recognizer with this profile asks for. Empty if it needs a backbone to be named."""
    if not header.backbone_identity:
        return CLASS_TOKEN_BACKBONE if header.dimension else DEFAULT_BACKBONE
    unnamed = CLASS_TOKEN_BACKBONE, DEFAULT_BACKBONE
    return header.backbone_identity if header.backbone_identity in unnamed else ""


class BackboneChoice:
    """Where recognizers disagree the class token wins, so that a working setup goes on working."""

    def __init__(self) -> None:
        self.name = CLASS_TOKEN_BACKBONE
        self.provisional = True
        """Whether no recognizer has asked yet."""
        self._class_token_asked = -math.inf

    def hear(self, wanted: str, now: float) -> bool:
        """Take in a request, and say whether the name or `provisional` has changed."""
        before = self.name, self.provisional
        if wanted == CLASS_TOKEN_BACKBONE:
            self.name, self.provisional, self._class_token_asked = wanted, False, now
        elif wanted == DEFAULT_BACKBONE and now - self._class_token_asked > _REMEMBER_FOR:
            self.name, self.provisional = wanted, False
        return (self.name, self.provisional) != before
