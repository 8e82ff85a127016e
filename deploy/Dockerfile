# An example that has not been built or run. From the checkout:
#   docker build -f deploy/Dockerfile -t a2a-sidecar .
FROM python:3.12-slim AS build
ARG EXTRAS=grpc,otel,postgres
WORKDIR /src
COPY pyproject.toml README.md ./
COPY translator translator
COPY shims shims
COPY codemods codemods
RUN python -m venv /opt/a2a && /opt/a2a/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.12-slim
COPY --from=build /opt/a2a /opt/a2a
RUN install -d -m 700 -o 10001 -g 10001 /state
USER 10001:10001
# Inside a container, loopback would reach nobody.
ENV PATH=/opt/a2a/bin:$PATH A2A_SIDECAR_HOST=0.0.0.0 A2A_SIDECAR_STATE_DIR=/state
VOLUME /state
EXPOSE 8080
ENTRYPOINT ["a2a-sidecar"]
CMD ["serve"]
