"""The API's requests and answers. Their descriptions are its OpenAPI page."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

PlayerName = Annotated[
    str,
    Field(
        max_length=1000,
        description="champion, latest, nash, a member, level-N or one of the run's baselines. A member "
        "takes the options simulations, seconds, temperature and noise, as in champion:simulations=200.",
    ),
]
Moves = Annotated[
    list[StrictInt | StrictStr] | StrictStr,
    Field(description="Numbers or names, chance's moves included. Text such as f5,d6 works too."),
]
Seat = Literal[0, 1, 2, 3, 4, 5, 6, 7]


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, in a sentence.")


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class MoveRequest(_Request):
    player: PlayerName = "champion"
    moves: Moves = ""
    position: StrictStr | None = Field(
        default=None, description="In the game's text form. Any moves follow it."
    )
    seed: StrictInt | None = Field(
        default=None, ge=0, lt=1 << 64, description="Equal requests then get equal moves."
    )


class MoveAnswer(BaseModel):
    player: str = Field(description="Who moved, by a name that stays the same as the run goes on.")
    action: int = Field(description="The move's number, drawn from the probabilities.")
    name: str = Field(description="The move's name.")
    probabilities: list[float] | None = Field(description="Of every action, if the player can say.")
    value: float | None = Field(description="The final payoff that the mover expects, if it can say.")
    resigned: bool = Field(description="Only an outside engine does. The action is then a random one.")


class Listed(BaseModel):
    name: str
    note: str = ""


class Players(BaseModel):
    run: str
    game: str
    seats: int
    teams: list[list[int]] = Field(description="The seats of each side. Without teams, each seat is a side.")
    champion: str | None = Field(description="None until the first member is frozen.")
    members: list[Listed] = Field(description="Newest first, after the Nash mixture.")
    levels: list[Listed] | None = Field(description="Weakest first. None while they are being measured.")
    baselines: list[Listed]
    simulations: int = Field(description="The most that a request may ask for; 0 if no member can search.")


class NewGame(_Request):
    player: PlayerName = "champion"
    seat: Seat = Field(0, description="Yours. The player takes all the others, your partners' too.")


class Play(_Request):
    move: StrictInt | StrictStr = Field(description="A number or a name.")


class Legal(BaseModel):
    action: int
    name: str
    cell: int | None


class Logged(BaseModel):
    by: str = Field(description="you, partner, opponent or chance.")
    seat: int | None = Field(description="That made the move. None for chance.")
    name: str


class View(BaseModel):
    """An open game, with only what your seat may see."""

    id: str
    player: str = Field(description="Who plays every other seat.")
    seat: int
    board: dict[str, Any] | None = Field(description="The board's layout, if the game has one.")
    stones: str | None = Field(description="For each cell: x for the first player's, o, or a full stop.")
    last: int | None = Field(description="The cell of the last move that you may see.")
    text: str = Field(description="The position as text.")
    legal: list[Legal] = Field(description="Empty once the game is over.")
    log: list[Logged] = Field(description="The moves so far that you may see.")
    payoff: float | None = Field(description="Yours, once the game is over, unless the opponent resigned.")
    payoffs: list[float] | None = Field(description="Every seat's, whenever `payoff` is given.")
    result: str | None = Field(description="A sentence, once the game is over.")


class ReviewRequest(_Request):
    moves: Moves
    seat: Seat = Field(0, description="Whose values are given.")
