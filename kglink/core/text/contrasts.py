"""Patterns for the parts of folded words that turn a meaning round, so that near-equal names mean different things."""

_PREFIXES = (
    "non anti contra dis un in im ir il de an a hyper hypo micro macro intra inter extra infra ultra supra super sub "
    "pre post endo exo ecto epi peri para ab ad ex homo hetero mono poly multi uni bi tri semi hemi pseudo meta "
    "over under up down cis trans tachy brady paleo neo af ef"
)
CONTRASTING_PREFIX = f"^(?:{'|'.join(sorted(_PREFIXES.split(), key=len, reverse=True))})([a-z]{{5,}})$"
NEGATIONS = r"^(?:non|not|without|anti|except|excluding|nicht|ohne|kein|keine|sans|senza|zonder)$"
SUFFIXES = r"^(?:jr|sr|junior|senior|elder|younger)$"  # of people who share a name
