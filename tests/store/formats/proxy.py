"""Stored keys hold their origin, so it is fixed. Nothing listens there: the server is its proxy."""

ORIGIN = "http://127.0.0.2:8001"


def route(crawler, server, urls):
    """Sends the command's requests to the server, and writes a source file for each URL."""
    kept = {key: value for key, value in crawler.env.items() if "_proxy" not in key.lower()}
    crawler.env = kept | {"http_proxy": f"http://127.0.0.1:{server.server_port}"}
    for name, url in urls.items():
        crawler.source_file(f'url = "{url}"', f"{name}.toml")
