# Not tested. Build from the top of the clone: docker build -f deploy/Dockerfile -t precis .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN ./task build

FROM debian:stable-slim
COPY --from=build /etc/ssl/certs /etc/ssl/certs
COPY --from=build /src/bin/precis /usr/local/bin/
RUN install -d -o nobody -m 700 /data
USER nobody
ENV PRECIS_DATA=/data PRECIS_LISTEN=0.0.0.0:7732
VOLUME /data
EXPOSE 7732
ENTRYPOINT ["precis"]
