"""What one request, and all of them together, may ask for."""

BODY_BYTES = 1 << 16
SIMULATIONS = 2000  # by default
SECONDS = 5.0  # of one search
OPEN_GAMES = 1000
IDLE_SECONDS = 3600  # after which an open game may make room for a new one
WAITING, WAITING_SEARCHES = 512, 32  # requests that are not yet answered


class Refusal(Exception):
    """A request that cannot be met, with its HTTP status."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason
