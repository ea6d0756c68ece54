"""Keeps passwords and tokens out of logs, stored files and MLflow."""

import os
import re

_VARIABLES = (
    "RAY_AUTH_TOKEN",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)
HIDDEN = "***"


def redact(text: str) -> str:
    text = re.sub(r"(?<=://)[^\s/]+@", f"{HIDDEN}@", text)
    text = re.sub(
        r"(?i)([?&;][\w-]*(?:password|pwd|token|secret|key|signature)=)[^&;\s]+", rf"\1{HIDDEN}", text
    )
    for secret in filter(None, map(os.environ.get, _VARIABLES)):
        text = text.replace(secret, HIDDEN) if len(secret) >= 8 else text
    return text
