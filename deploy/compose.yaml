# Checked with "docker compose config", but never started.
# PRECIS_TOKEN=… PRECIS_ENGINE=http://host.docker.internal:8080 docker compose -f deploy/compose.yaml up
services:
  precis:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      PRECIS_ENGINE: ${PRECIS_ENGINE:?give the engine's address}
      PRECIS_TOKEN: ${PRECIS_TOKEN:?give a long random token}
    extra_hosts:
      - host.docker.internal:host-gateway
    ports:
      - 127.0.0.1:7732:7732
    volumes:
      - data:/data
    init: true # collects the processes that tools leave behind
    restart: unless-stopped

volumes:
  data:
