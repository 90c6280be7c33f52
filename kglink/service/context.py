"""What the routes of one service share."""

from typing import Annotated

from fastapi import Depends, Request

from kglink.project import Project
from kglink.service.jobs import Jobs
from kglink.service.latest import Latest
from kglink.service.options import Options
from kglink.service.orders import Orders
from kglink.service.seats import Seats
from kglink.service.uploads import Uploads


class Service:
    def __init__(self, project: Project, options: Options) -> None:
        self.project, self.options = project, options
        self.uploads, self.jobs, self.latest = Uploads(project.folder), Jobs(project.folder), Latest(project)
        self.orders = Orders(project, options, self.uploads)
        self.seats = Seats()


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
