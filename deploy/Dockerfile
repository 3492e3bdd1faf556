# Built and run with Buildah, on stand-ins for both base images made from Debian 13. Not run with Docker.
# Build from the top of the clone: docker build -f deploy/Dockerfile -t precis .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN ./task build

FROM debian:stable-slim
# For downloads, and for the llama-server that Précis installs. Even with another engine, that runs the embedder.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates libgomp1 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/bin/precis /usr/local/bin/
RUN install -d -o nobody -m 700 /data
USER nobody
ENV HOME=/data HF_HOME=/data/models PRECIS_DATA=/data PRECIS_LISTEN=0.0.0.0:7732
VOLUME /data
EXPOSE 7732
ENTRYPOINT ["precis"]
