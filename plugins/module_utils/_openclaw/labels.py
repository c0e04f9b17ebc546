"""The labels that OpenClaw gives its containers."""

from __future__ import annotations

SANDBOX_LABEL = "openclaw.sandbox"
BROWSER_LABEL = "openclaw.sandboxBrowser"
SCOPE_KEY_LABEL = "openclaw.sessionKey"
CREATED_LABEL = "openclaw.createdAtMs"
HASH_LABEL = "openclaw.configHash"
BROWSER_EPOCH_LABEL = "openclaw.browserConfigEpoch"
MOUNT_FORMAT_LABEL = "openclaw.mountFormatVersion"
CREATE_EPOCH_LABEL = "openclaw.createArgsEpoch"
KNOWN_LABELS = frozenset(
    (
        *(SANDBOX_LABEL, BROWSER_LABEL, SCOPE_KEY_LABEL, CREATED_LABEL),
        *(HASH_LABEL, BROWSER_EPOCH_LABEL, MOUNT_FORMAT_LABEL, CREATE_EPOCH_LABEL),
    )
)
