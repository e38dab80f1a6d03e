"""The traits of a URL, which variant rules are about, and which of them made a page a variant.

    http://www.example.org    its origin
    /print/*, /raw/*.txt      a path prefix, with the file's ending; `/wiki/Special:*` is one too
    */feed/                   its last segment
    /print.php                its path, if it has a query
    ?sort, ?action=history    a parameter or its value, on any page; so is `?title=Special:*`
    /repo/tree/*?id           a parameter in one part of the site

As in DustBuster (Bar-Yossef, Keidar and Schonfeld), a copy and its original differ by a
substitution. That gives both the trait, and what to put in its place to get the original.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from webcrawl.policy.twins import family_of, plain_path
from webcrawl.policy.url_parts import SCRIPT, Parameter, UrlParts

_MOST_FOLDERS, _MOST_PARAMETERS, _LONGEST_TRAIT = 3, 8, 120
_NAMESPACE = re.compile(r"[^\W\d][\w%]{1,60}?(?::|%3A)(?!//|%2F)|[^\W\d]\w{1,30}(?:/|%2F)")
_SHORT_VALUE = re.compile(r"[\w.-]{0,20}")
_ENDING = re.compile(r"\.[A-Za-z]\w{0,4}\Z")
_NUMBER = re.compile(r"(?<=/)\d+(?=/)")
_LANGUAGE = re.compile(r"\?(?:\w*lang\w*|hl|lng|locale?)\b|\A/[a-z]{2}(?:[-_]\w{2,4})?/\*")


class Part(Enum):
    """Which part of a URL a trait is of."""

    ORIGIN = auto()
    PREFIX = auto()
    SUFFIX = auto()
    PATH = auto()
    PARAMETER = auto()  # on any page
    LOCAL_PARAMETER = auto()


class Trait(NamedTuple):
    """`cases` tell the URL from others with the trait: a rule is tried on each new one."""

    name: str
    part: Part
    parameter: Parameter | None = None
    cases: tuple[str, ...] = ()

    @property
    def is_language(self) -> bool:
        return _LANGUAGE.search(self.name) is not None


def traits_of(parts: UrlParts) -> list[Trait]:
    """Within a part of the URL, the wider come first."""
    traits = [Trait(parts.origin, Part.ORIGIN), *_path_traits(parts)]
    if choices := parts.choices[:_MOST_PARAMETERS]:
        place = _place_of(parts)
        traits.append(Trait(parts.path, Part.PATH))
        for parameter in choices:
            name, value = parameter
            traits.append(Trait(f"?{name}", Part.PARAMETER, parameter, (f"={value}", place)))
            traits.append(Trait(f"{place}?{name}", Part.LOCAL_PARAMETER, parameter, (f"={value}",)))
            if prefix := _NAMESPACE.match(value):
                trait = f"?{name}={prefix[0].replace('%3A', ':').replace('%2F', '/')}*"
                traits.append(Trait(trait, Part.LOCAL_PARAMETER, parameter))
            elif _SHORT_VALUE.fullmatch(value):
                traits.append(Trait(f"?{name}={value}", Part.PARAMETER, parameter, (place,)))
    return [trait for trait in traits if len(trait.name) <= _LONGEST_TRAIT]


def substitutions(copy: UrlParts, original: UrlParts) -> dict[Trait, str]:
    """The copy's traits that part it from its original, each with what the original has there."""
    traits = _traits_beyond(copy, original)
    if copy.origin != original.origin:
        is_same_page = copy._replace(origin=original.origin) == original
        return {traits[0]: original.origin} if traits and is_same_page else {}
    if plain_path(copy) == plain_path(original):
        theirs = {name: f"{name}={value}" for name, value in original.parameters}
        return {t: theirs.get(t.parameter[0], "") for t in traits if t.parameter}
    if copy.parameters != original.parameters:
        return {}
    for trait in traits:
        if trait.part is Part.SUFFIX and copy.segments[:-1] == original.segments:
            return {trait: "/" if original.path.endswith("/") else ""}
        if trait.part is Part.PREFIX:
            rest = copy.path.removeprefix(trait.name.rpartition("*")[0])
            if original.path.endswith(f"/{rest}"):
                return {trait: original.path.removesuffix(rest)}
    return {}


def suspects(variant: UrlParts, page: UrlParts) -> list[Trait]:
    """The traits that may account for a variant, given only the page that led to it."""
    traits = [t for t in _traits_beyond(variant, page) if t.part is not Part.ORIGIN]
    if family_of(variant._replace(parameters=())) == family_of(page._replace(parameters=())):
        return [trait for trait in traits if trait.parameter]
    # On another path a parameter may mean something else, and one that names the page is no cause.
    named = page.words
    local = {
        trait.parameter: trait  # the narrowest
        for trait in traits
        if trait.part is Part.LOCAL_PARAMETER
        and trait.parameter
        and not UrlParts("", "", (trait.parameter,)).words <= named
    }
    if variant.choices:
        return list(local.values()) or [trait for trait in traits if trait.part is Part.PATH]
    is_added = variant.segments[:-1] == page.segments
    return [t for t in traits if t.part is Part.PREFIX or (t.part is Part.SUFFIX and is_added)]


def substituted(parts: UrlParts, trait: Trait, instead: str) -> UrlParts:
    if trait.parameter:
        others = [parameter for parameter in parts.parameters if parameter != trait.parameter]
        others += [instead.partition("=")[::2]] if instead else []
        return parts._replace(parameters=tuple(others))
    if trait.part is Part.ORIGIN:
        return parts._replace(origin=instead)
    if trait.part is Part.SUFFIX:
        return parts._replace(path=parts.path.removesuffix(trait.name[1:]) + instead or "/")
    return parts._replace(path=instead + parts.path.removeprefix(trait.name.rpartition("*")[0]))


def _traits_beyond(variant: UrlParts, other: UrlParts) -> list[Trait]:
    shared = {trait.name for trait in traits_of(other)}
    return [
        t
        for t in traits_of(variant)
        if t.name not in shared and t.parameter not in other.parameters
    ]


def _path_traits(parts: UrlParts) -> list[Trait]:
    *folders, last = parts.path.removesuffix("/").split("/")
    ending = found[0] if (found := _ENDING.search(last)) else ""
    traits, prefix = [], "/"
    for index, folder in enumerate(folders[1 : 1 + _MOST_FOLDERS], 2):
        if ":" in folder or (len(folder) > 2 and folder.isdigit()):  # one record's, or one year's
            break
        prefix += f"{folder}/"
        below = f"/{folders[index]}" if index < len(folders) else "/"
        traits.append(Trait(f"{prefix}*{ending}", Part.PREFIX, cases=(below,)))
    inside = parts.path.removeprefix(prefix)
    if (namespace := _NAMESPACE.match(inside)) and namespace[0].endswith(":"):
        traits.append(Trait(f"{prefix}{namespace[0]}*", Part.PREFIX))
    if len(folders) > 1 and not (last.isdigit() or parts.parameters):
        suffix = parts.path.removeprefix("/".join(folders))
        traits.append(Trait(f"*{suffix}", Part.SUFFIX, cases=(_place_of(parts),)))
    return traits


def _place_of(parts: UrlParts) -> str:
    """A script, or else the first two folders."""
    if parts.path.count("/") == 1 or SCRIPT.search(parts.path):
        return parts.path
    folders = _NUMBER.sub("#", parts.path).split("/")[1:-1]
    return f"/{'/'.join(folders[:2])}/*"
