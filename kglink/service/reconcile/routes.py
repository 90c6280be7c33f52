"""The routes under /reconcile. None of them changes anything."""

from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from kglink.core.errors import InputError
from kglink.service.errors import NotFound
from kglink.service.options import origin_of
from kglink.service.reconcile import facts
from kglink.service.reconcile.catalogue import ANY_TYPE
from kglink.service.reconcile.messages import MAX_BATCH, read_batch, read_extension
from kglink.service.reconcile.offers import Offer

router = APIRouter(tags=["Reconciliation"])

SUGGESTIONS = 10
_DEFAULT_TYPES = 20
_LIMIT = {"name": "limit", "label": "Most values", "type": "number", "default": 0, "help_text": "0 keeps all."}

Count = Annotated[int, Query(ge=0, lt=2**31)]
Field = Annotated[str | None, Form()]


async def _offer(request: Request) -> Offer:
    offer: Offer = request.app.state.offer
    return offer


TheOffer = Annotated[Offer, Depends(_offer)]


@router.get("")
def describe(request: Request, offer: TheOffer, queries: str | None = None, extend: str | None = None) -> Response:
    """The manifest. With `queries` or `extend`, the same as POST."""
    if queries is None and extend is None:
        return JSONResponse(_manifest(offer, request.state.reconcile_url, is_trusted=request.state.is_trusted))
    return reconcile(offer, queries, extend)


@router.post("")
def reconcile(offer: TheOffer, queries: Field = None, extend: Field = None) -> Response:
    """Candidates for a batch of `queries`, or the values that `extend` asks for. Either form field holds JSON."""
    if queries is not None:
        return JSONResponse(offer.answers(read_batch(queries)))
    if extend is not None:
        return JSONResponse(facts.extend(read_extension(extend), offer.catalogue()))
    raise InputError("Send a form with the field 'queries' or 'extend'. The body itself is not JSON.")


@router.get("/suggest/entity")
def suggest_entity(offer: TheOffer, prefix: str = "", cursor: Count = 0) -> dict[str, Any]:
    """Entities by their id, or by the start of a word of their name."""
    catalogue = offer.catalogue()
    nodes = catalogue.starting_with(prefix.strip(), cursor + SUGGESTIONS + 1)[cursor:]
    cards = catalogue.cards(nodes).values()
    return _suggested([{"notable": card.pop("type"), **card} for card in cards], cursor)


@router.get("/suggest/type")
def suggest_type(offer: TheOffer, prefix: str = "", cursor: Count = 0) -> dict[str, Any]:
    """The target's classes, the commonest first."""
    types = offer.catalogue().types | {ANY_TYPE["id"]: ANY_TYPE["name"]}
    return _suggested(_matching(types, prefix)[cursor:], cursor)


@router.get("/suggest/property")
def suggest_property(offer: TheOffer, prefix: str = "", cursor: Count = 0) -> dict[str, Any]:
    """The target's properties or columns."""
    return _suggested(_matching(offer.catalogue().properties, prefix)[cursor:], cursor)


@router.get("/properties")
def propose_properties(offer: TheOffer, type: str = "", limit: Count = 0) -> dict[str, Any]:
    """The properties that entities of a type have, the commonest first."""
    catalogue = offer.catalogue()
    names = catalogue.properties_of(type)[: limit or None]
    properties = [{"id": name, "name": catalogue.properties[name]} for name in names]
    return {"type": type, "properties": properties} | ({"limit": limit} if limit else {})


@router.get("/preview", response_class=HTMLResponse)
def preview(request: Request, offer: TheOffer, id: str) -> Response:
    """A small page about an entity, for a frame."""
    catalogue = offer.catalogue()
    node = catalogue.ids.node(id)
    if (card := catalogue.cards([node]).get(node)) is None:
        raise NotFound("The target has no entity with this id.")
    framers = " ".join(["'self'", *map(origin_of, request.app.state.options.origins)])
    policy = f"{facts.PREVIEW_POLICY}; frame-ancestors {framers}"
    return HTMLResponse(facts.preview(node, card, catalogue), headers={"Content-Security-Policy": policy})


@router.get("/view", response_class=HTMLResponse)
def view(request: Request, offer: TheOffer, id: str) -> Response:
    """Leads to an entity's IRI where that is a web address, and otherwise shows the preview."""
    page, node = preview(request, offer, id), offer.catalogue().ids.node(id)
    return RedirectResponse(node, 303) if node.startswith(("http://", "https://")) else page


def _manifest(offer: Offer, url: str, *, is_trusted: bool) -> dict[str, Any]:
    """It needs no token, and then names no types."""
    name, identifier_space, types = offer.heading(waits=is_trusted)
    manifest = {
        "versions": ["0.2"],
        "name": f"kglink: {name}" if is_trusted else "kglink",
        "serviceVersion": version("kglink"),
        "identifierSpace": identifier_space,
        "schemaSpace": ANY_TYPE["id"],
        "defaultTypes": [*_matching(types if is_trusted else {}, "")[:_DEFAULT_TYPES], ANY_TYPE],
        "batchSize": MAX_BATCH,
        "view": {"url": url + "/view?id={{id}}"},
        "preview": {"url": url + "/preview?id={{id}}", "width": 420, "height": 200},
        "suggest": {kind: _route(url, f"/suggest/{kind}") for kind in ("entity", "type", "property")},
        "extend": {"propose_properties": _route(url, "/properties"), "property_settings": [_LIMIT]},
    }
    login = {"authentication": {"type": "apiKey", "name": "Authorization", "in": "header"}}
    return manifest if is_trusted else manifest | login


def _route(url: str, path: str) -> dict[str, str]:
    return {"service_url": url, "service_path": path}


def _matching(names: dict[str, str], prefix: str) -> list[dict[str, str]]:
    """By the start of the id, or any part of the name: `birthD` finds `birth date`."""
    part = prefix.casefold().replace(" ", "")
    return [
        {"id": id, "name": name}
        for id, name in names.items()
        if id.startswith(prefix) or part in name.casefold().replace(" ", "")
    ]


def _suggested(items: list[dict[str, Any]], cursor: int) -> dict[str, Any]:
    """`items` start at the `cursor`."""
    return {"result": items[:SUGGESTIONS]} | ({"cursor": cursor + SUGGESTIONS} if len(items) > SUGGESTIONS else {})
