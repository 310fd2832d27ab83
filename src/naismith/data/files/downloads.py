"""Download a file once, and verify it each time that it is used."""

from naismith.config.source import Source
from naismith.errors import InputError


def download(source: Source) -> None:
    """The libraries' own messages quote the whole URL, which may hold a secret."""
    import pooch
    import requests

    pooch.get_logger().disabled = True
    try:
        pooch.retrieve(source.url, f"sha256:{source.sha256}", source.file.name, source.file.parent)
    except requests.HTTPError as error:
        status = getattr(error.response, "status_code", "an error")
        raise InputError(f"cannot be downloaded: the server answered {status}") from None
    except requests.RequestException as error:
        raise InputError(f"cannot be downloaded ({type(error).__name__})") from None
    except ValueError:
        raise InputError(
            "what was downloaded does not match `sha256`, so the file has changed, or the hash "
            "is that of another"
        ) from None
