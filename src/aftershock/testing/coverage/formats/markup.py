"""What the XML formats share. A document type is passed over, and never fetched."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from aftershock.testing.coverage.records import MalformedError


def parse(content: bytes) -> Element:
    try:
        # The declaration may still name the encoding that the file had before it was saved again.
        return fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", content.decode(errors="replace")))
    except ParseError as error:
        raise MalformedError(str(error)) from error
    except DefusedXmlException as error:
        raise MalformedError("it declares entities, which are not read") from error
