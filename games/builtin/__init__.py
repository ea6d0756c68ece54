"""The games that come with the product. A module is imported only when its game is asked for."""

from typing import NamedTuple


class GameEntry(NamedTuple):
    factory: str  # `module:callable` here; its parameters are the game's options; gives Rules or a Game
    summary: str


CATALOGUE = {
    "tic_tac_toe": GameEntry("tic_tac_toe:TicTacToe", "three in a row on a 3×3 board"),
    "kuhn_poker": GameEntry("poker:KuhnPoker", "one card each, one round of betting; option: players"),
    "leduc_poker": GameEntry("poker:LeducPoker", "two rounds of betting, one public card; option: players"),
    "mnk": GameEntry("mnk:mnk", "k in a row, up to 15×15 gomoku; options: rows, columns, k"),
    "connect_four": GameEntry("mnk:connect_four", "k in a row with gravity; options: rows, columns, k"),
    "othello": GameEntry("othello:Othello", "discs that flip when they are flanked; option: size"),
    "hex": GameEntry("hex:Hex", "join two sides of the board, up to 13×13; option: size"),
    "go": GameEntry("go:Go", "area scoring, up to 19×19; options: size, komi"),
    "2048": GameEntry("twenty_forty_eight:TwentyFortyEight", "the single-player sliding puzzle"),
    "liars_dice": GameEntry("liars_dice:LiarsDice", "bids on hidden dice; options: dice, sides, players"),
    "phantom_tic_tac_toe": GameEntry(
        "phantom:PhantomTicTacToe", "tic-tac-toe with hidden stones; options: rows, columns, k, abrupt"
    ),
    "dark_hex": GameEntry("phantom:DarkHex", "Hex with hidden stones; options: size, rows, columns, abrupt"),
    "goofspiel": GameEntry(
        "goofspiel:Goofspiel", "hidden simultaneous bids for prizes; options: cards, players"
    ),
    "oshi_zumo": GameEntry("oshi_zumo:OshiZumo", "simultaneous bids push a wrestler; options: coins, size"),
    "soccer": GameEntry("soccer:Soccer", "Littman's grid soccer, a Markov game with cycles"),
    "rock_paper_scissors": GameEntry("matrix:RockPaperScissors", "one simultaneous move"),
    "matrix": GameEntry("matrix:read_matrix", "your own matrix game; option: file, a CSV of payoffs"),
}
