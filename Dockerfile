# docker build --tag inure-runtime .
# docker run --publish 127.0.0.1:8000:8000 --volume "$PWD/exported:/model:ro" inure-runtime

FROM python:3.13-slim AS wheel
COPY LICENSE NOTICE /source/
COPY runtime /source/runtime
COPY src /source/src
RUN pip wheel --no-deps --wheel-dir /dist /source/runtime

FROM python:3.13-slim
RUN --mount=from=wheel,source=/dist,target=/dist pip install --no-cache-dir /dist/*.whl \
    && useradd --create-home --uid 10001 inure
USER 10001
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", \
    "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["inure", "serve", "--host", "0.0.0.0"]
CMD ["/model"]
