"""Judging middleware: a challenge, a ban or a wall ends here, whatever its status."""

from scrapy import Request
from scrapy.http import Response

from webcrawl.components.lifecycle import Component
from webcrawl.components.middlewares.base import ignored
from webcrawl.components.tracking import crawl_request_of


class JudgingMiddleware(Component):
    """Goes by a response's head and by error pages. The spider judges a success's body."""

    async def process_response(self, request: Request, response: Response) -> Response:
        attempt = crawl_request_of(request)
        if attempt is None or attempt.record is None or attempt.response is None:
            return response
        if worker := self.runner.worker_of(attempt):
            with worker.guard(attempt):
                if not worker.processor.sitemaps.is_wrong_guess(attempt, attempt.response):
                    await worker.processor.judge.screen(attempt, attempt.response)
        if attempt.has_outcome or not (worker and worker.is_alive):
            raise ignored(request, attempt)
        return response
