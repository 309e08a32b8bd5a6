"""The owner's pages and their routes, all behind the owner's token."""

import secrets
from typing import Annotated, TypeVar

from fastapi import APIRouter, Body, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from frft_engine.answers.write import with_bom
from frft_engine.common.settings import EXCLUDED
from frft_engine.storage import snapshot
from frft_engine.study import controls, downloads, metadata, status
from frft_engine.study.setup import Study
from frft_engine.study.status import Figures
from frft_engine.study.web.items import Item, has_long_texts
from frft_engine.study.web.limits import DASHBOARD_HEADERS
from frft_engine.study.web.pages import asset
from frft_engine.study.web.readers import AnalysisCache, Basis, Lane, Readers
from frft_engine.study.web.writer import Writer

DRAWINGS = "map", "order"  # the large parts of an analysis

T = TypeVar("T")
InBody = Annotated[T, Body(embed=True)]  # a field of the request's JSON


class WrongToken(HTTPException):
    def __init__(self) -> None:
        super().__init__(403, "this needs the token that frft serve printed when it started")


def router(
    study: Study, items: list[Item], writer: Writer, readers: Readers, token: str
) -> APIRouter:
    async def require_token(request: Request) -> None:
        header = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = request.query_params.get("token", header)
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise WrongToken

    api = APIRouter(dependencies=[Depends(require_token)], include_in_schema=False)
    engine, cached = study.engine, AnalysisCache(study.home, readers)
    present = {name for name, file in study.stimuli.files().items() if file.is_file()}
    named = dict(zip(study.stimuli.names, items, strict=True))
    pictured = {name: named[name].url for name in present if named[name].kind == "image"}
    pictures = pictured if study.stimuli.folder else downloads.pictures(study)
    files = list(downloads.downloads(study))
    has_own_title = study.design.title not in ("", engine.kind.title)
    constants = {
        "study": metadata.identity(engine),
        "title": study.design.title if has_own_title else study.home.name,
        "checks": study.design.checks,
        "long_texts": has_long_texts(study),
        "may_retire": engine.strategy.retires,
    }

    def facts() -> tuple[Figures, Basis]:
        found, seats = status.facts(study), writer.conductor.seats
        found |= {"under_way": len(seats), "is_full": seats.budget_for(None) < 1}
        for person in found["participants"]:
            person["under_way"] = person["participant"] in seats
        found["timeline"] = status.timeline(engine)
        removals = engine.settings[EXCLUDED], engine.generation
        found["revision"] = revision = engine.revision + 1  # 0 stands for no analysis
        return found, Basis(found["answers_given"], engine.plans, removals, revision)

    @api.get("/dashboard")
    async def dashboard() -> HTMLResponse:
        return HTMLResponse(asset("dashboard.html"), headers=DASHBOARD_HEADERS)

    @api.get("/preview")
    async def preview() -> HTMLResponse:
        return HTMLResponse(asset("preview.html"))

    @api.get("/owner/figures")
    async def figures(drawn: int | None = None) -> JSONResponse:
        """The dashboard's figures.

        `drawn` is the number of the analysis that the page shows. With it, the reply waits for no
        fit, and has the map or the order only if there is a newer one.
        """
        found, basis = await writer.read(facts)
        if not writer.fault:
            cached.update(basis)
            if drawn is None:
                await cached.await_fresh(basis)
                found, _ = await writer.read(facts)  # someone may have been erased meanwhile
        found = status.combined(found, cached.analysis)
        for name in found.keys() & DRAWINGS:
            rows = found.pop(name)
            if drawn is None or drawn < cached.number:
                found[name] = [row | {"image": pictures.get(row["item"])} for row in rows]
        progress = {"number": cached.number, "failed": cached.failed}
        progress["answers_given"] = cached.basis.answers if cached.basis else 0
        more = {"analysis": progress, "fault": writer.fault, "downloads": files}
        return JSONResponse(found | constants | more)  # FastAPI's own encoder is many times slower

    @api.get("/owner/items")
    async def every_item() -> JSONResponse:
        retired = set(await writer.read(lambda: engine.roster.retired))
        rows = [
            item.model_dump() | {"index": index, "name": name, "retired": index in retired}
            for index, (name, item) in enumerate(zip(study.stimuli.names, items, strict=True))
        ]
        return JSONResponse(constants | {"items": rows})

    @api.get("/owner/download/{name}")
    async def download(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "there is no such download")
        rescued = None
        if writer.fault:  # the stored study may be gone, so use the one in memory
            rescued = await writer.read(lambda: snapshot.encode(engine.record()))
        lane: Lane = "report" if name == downloads.REPORT else "files"
        folder = study.stimuli.folder
        content = await readers.run(lane, downloads.download, study.home, name, rescued, folder)
        content = with_bom(content, name.endswith(".csv"))  # for Excel
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, media_type="application/octet-stream", headers=headers)

    @api.post("/owner/admission")
    async def admit(admission: InBody[controls.Request]) -> None:
        await writer.write(lambda: controls.admit(engine, admission))

    @api.post("/owner/retire")
    async def retire(index: InBody[int], retired: InBody[bool]) -> None:
        await writer.write(lambda: controls.retire(engine, index, retired))

    @api.post("/owner/exclude")
    async def exclude(participant: InBody[str], excluded: InBody[bool]) -> None:
        await writer.write(lambda: controls.exclude(engine, participant, excluded))

    @api.post("/owner/erase")
    async def erase(participant: InBody[str]) -> dict[str, int]:
        async with readers.paused():
            kept = await writer.write(lambda: writer.conductor.erase(participant), alone=True)
        return {"kept_for_sorts": kept}

    return api
