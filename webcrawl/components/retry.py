"""Retry middleware. A retry or a redirect goes back to the store, so it occupies nothing here."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from webcrawl.components.messages import exchange_for, readable, response_for, trip_of
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.worker.ledger import Abandoned
from webcrawl.worker.trip import Trip


class RetryMiddleware:
    def process_response(self, request: Request, response: Response) -> Response:
        trip = trip_of(request)
        if trip is None:
            return response
        trip.exchange = trip.exchange or exchange_for(trip.job.url, response)
        is_for_spider = trip.landed(trip.exchange)
        if trip.job.record is None:
            return response
        if not is_for_spider:
            raise _settled(request, trip)
        return readable(response, trip.job.body, trip.job.media_type)

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        trip = trip_of(request)
        if trip is None or trip.job.refusal:
            return None
        if not isinstance(exception, FetchFailed | Abandoned):
            exception = FetchFailed(Reason.DROPPED, str(exception) or type(exception).__name__)
        is_for_spider = trip.landed(exception)
        if trip.job.record is None:
            return None
        if not is_for_spider or trip.job.exchange is None:
            raise _settled(request, trip)
        trip.exchange = trip.job.exchange  # the last attempt at a body that ends early
        return response_for(request, trip.exchange)


def _settled(request: Request, trip: Trip) -> IgnoreRequest:
    record = trip.job.record
    assert record is not None
    if record.state not in (State.DEAD, State.REFUSED):
        request.errback = None  # it has not failed yet
    return IgnoreRequest(f"{record.reason.phrase}: {record.facts.get('detail', '')}")
