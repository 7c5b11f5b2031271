"""The application: its routes, its page, and its errors as responses."""

from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from pkgutil import iter_modules

from confluent_kafka import KafkaException
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from fashiondna.web import routes
from fashiondna.web.guard import Guard
from fashiondna.web.resources import Resources
from fashiondna.web.timing import timed
from infra.errors import FashionDNAError, NotFoundError, UnavailableError, one_line

STATIC = Path(__file__).with_name("static")
STATUSES = {FashionDNAError: 400, NotFoundError: 404, UnavailableError: 503}


def _failed(_request: Request, error: Exception) -> JSONResponse:
    status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
    return JSONResponse({"detail": one_line(error)}, status)


def _kafka_failed(request: Request, error: Exception) -> JSONResponse:
    try:
        with request.app.state.resources.context.kafka.reachable():
            raise error
    except UnavailableError as explained:
        return _failed(request, explained)


def _invalid(_request: Request, error: Exception) -> JSONResponse:
    """On one line, and without the input, which may be a whole file."""
    assert isinstance(error, RequestValidationError)
    causes = (
        f"{'.'.join(map(str, each['loc'][1:] or each['loc']))}: {each['msg']}" for each in error.errors()[:5]
    )
    return JSONResponse({"detail": "; ".join(causes).encode(errors="replace").decode()}, 422)


def create_app(resources: Resources) -> FastAPI:
    settings = resources.context.settings
    app = FastAPIOffline(
        title="FashionDNA",
        version=version("fashiondna"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # or it calls an outside service
    )
    app.state.resources = resources
    # The guard checks the key. This only tells the docs about it.
    security = [Depends(HTTPBearer(auto_error=False))] if settings.api_key.get_secret_value() else []
    for module in iter_modules(routes.__path__):
        router = import_module(f"{routes.__name__}.{module.name}").router
        app.include_router(router, prefix="/api", dependencies=security)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_api_route("/", lambda: FileResponse(STATIC / "index.html"), include_in_schema=False)
    for kind in STATUSES:
        app.add_exception_handler(kind, _failed)
    app.add_exception_handler(KafkaException, _kafka_failed)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(timed)
    app.add_middleware(Guard, settings=settings)
    return app
