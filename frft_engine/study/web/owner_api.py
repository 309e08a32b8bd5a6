"""The owner's pages and their routes, all behind the owner's token."""

import secrets

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from frft_engine.answers.write import with_bom
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import events as ev
from frft_engine.storage import snapshot
from frft_engine.study import controls, downloads, status
from frft_engine.study.setup import Study
from frft_engine.study.status import Figures
from frft_engine.study.web.analyst import Analyst, Basis
from frft_engine.study.web.assets import asset
from frft_engine.study.web.desk import Desk
from frft_engine.study.web.limits import DASHBOARD_HEADERS
from frft_engine.study.web.media import Item
from frft_engine.study.web.readers import Lane, Readers

DRAWINGS = "map", "order"  # the large parts of an analysis


class WrongToken(HTTPException):
    def __init__(self) -> None:
        super().__init__(403, "this needs the token that frft serve printed when it started")


class Person(BaseModel):
    participant: str


class Exclusion(Person):
    excluded: bool


class Admission(BaseModel):
    admission: controls.Admission


class Retirement(BaseModel):
    index: int
    retired: bool


def router(study: Study, items: list[Item], desk: Desk, readers: Readers, token: str) -> APIRouter:
    async def require_token(request: Request) -> None:
        header = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = request.query_params.get("token", header)
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise WrongToken

    api = APIRouter(dependencies=[Depends(require_token)], include_in_schema=False)
    engine, analyst = study.engine, Analyst(study.home, readers)
    present = {name for name, file in study.stimuli.files().items() if file.is_file()}
    pictured = {
        each.name: each.url for each in items if each.kind == "image" and each.name in present
    }
    pictures = pictured if study.stimuli.folder else downloads.pictures(study)
    files = list(downloads.downloads(study))
    constants = {"title": study.home.name, "may_retire": engine.state.strategy.retires}

    def facts() -> tuple[Figures, Basis]:
        state, found = engine.state, status.facts(study)
        seats = desk.conductor.seats
        found |= {"under_way": len(seats), "is_full": seats.budget_for(None) < 1}
        found["timeline"] = status.timeline(state)
        plans = state.log.count(ev.Planned) + state.log.count(ev.Stopped)
        rulings = state.settings[EXCLUDED], engine.generation
        revision = 1 + len(state.log) + state.log.count(ev.Erased)
        return found, Basis(found["answers_given"], plans, rulings, revision)

    @api.get("/dashboard")
    async def dashboard() -> HTMLResponse:
        return HTMLResponse(asset("dashboard.html"), headers=DASHBOARD_HEADERS)

    @api.get("/preview")
    async def preview() -> HTMLResponse:
        return HTMLResponse(asset("preview.html"))

    @api.get("/owner/figures")
    async def figures(drawn: int | None = None) -> JSONResponse:
        """With `drawn`, the number of the analysis that the page shows, it waits for no fit."""
        found, basis = await desk.look(facts)
        if not desk.fault:
            analyst.update(basis)
            if drawn is None:
                await analyst.await_fresh(basis)
                found, _ = await desk.look(facts)  # someone may have been erased meanwhile
        found = status.combined(found, analyst.analysis)
        for name in found.keys() & DRAWINGS:
            rows = found.pop(name)
            if drawn is None or drawn < analyst.number:
                found[name] = [row | {"image": pictures.get(row["item"])} for row in rows]
        progress = {"number": analyst.number, "failed": analyst.failed}
        progress["answers"] = analyst.basis.answers if analyst.basis else 0
        more = {"analysis": progress, "fault": desk.fault, "downloads": files}
        return JSONResponse(found | constants | more)  # FastAPI's own encoder is many times slower

    @api.get("/owner/items")
    async def every_item() -> JSONResponse:
        retired = set(await desk.look(lambda: engine.state.roster.retired))
        rows = [each.model_dump() | {"retired": each.index in retired} for each in items]
        return JSONResponse(constants | {"items": rows})

    @api.get("/owner/download/{name}")
    async def download(name: str, bom: bool = False) -> Response:
        if name not in files:
            raise HTTPException(404, "there is no such download")
        rescued = await desk.look(lambda: snapshot.encode(engine.record())) if desk.fault else None
        lane: Lane = "report" if name == downloads.REPORT else "files"
        folder = study.stimuli.folder
        content = await readers.run(lane, downloads.download, study.home, name, rescued, folder)
        content = with_bom(content, bom and name.endswith(".csv"))
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, media_type="application/octet-stream", headers=headers)

    @api.post("/owner/admission")
    async def admit(change: Admission) -> None:
        await desk.do(lambda: controls.admit(engine, change.admission))

    @api.post("/owner/retire")
    async def retire(change: Retirement) -> None:
        await desk.do(lambda: controls.retire(engine, change.index, change.retired))

    @api.post("/owner/exclude")
    async def exclude(change: Exclusion) -> None:
        await desk.do(lambda: controls.exclude(engine, change.participant, change.excluded))

    @api.post("/owner/erase")
    async def erase(person: Person) -> dict[str, int]:
        async with readers.kept_out():
            kept = await desk.do(lambda: desk.conductor.erase(person.participant), alone=True)
        return {"kept_for_sorts": kept}

    return api
