"""The authorities that BOB trusts: the system's, and those in SSL_CERT_FILE."""

import os
import ssl
from contextlib import suppress
from pathlib import Path

import certifi
import truststore

from bob_tui.core.errors import UsageError


def tls_context() -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if extra := _extra_file():
        try:
            context.load_verify_locations(extra)
        except OSError as error:
            fault = (
                "holds no PEM certificate" if isinstance(error, ssl.SSLError) else "cannot be read"
            )
            raise UsageError(
                f"SSL_CERT_FILE names {extra}, which {fault}; name a PEM file with your "
                "authority's certificate, or unset it."
            ) from None
        with suppress(OSError):  # OpenSSL reads the variable's file in place of the system's
            context.load_verify_locations(_system_file())
    return context


def bundle() -> bytes:
    """One file's worth of authorities, for programs that take a file instead of their own."""
    parts = []
    for path in filter(None, (certifi.where(), _system_file(), _extra_file())):
        with suppress(OSError):
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
            parts.append(Path(path).read_text("utf-8-sig", "replace"))
    return "\n".join(parts).encode()


def _extra_file() -> str:
    return os.path.expanduser(os.environ.get("SSL_CERT_FILE", "").strip())  # noqa: PTH111


def _system_file() -> str:
    return ssl.get_default_verify_paths().openssl_cafile
