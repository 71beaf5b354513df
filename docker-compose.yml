# Put POSTGRES_PASSWORD, and the variables that your sources name, in a file called .env.
name: deepweb-crawler

x-crawler: &crawler
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    CRAWLER_DB: postgresql://crawler@database/crawler
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: crawler
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first start answers on its socket before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crawler]
      interval: 5s
      retries: 24

  migrate:
    <<: *crawler
    command: [db, upgrade]
    healthcheck:
      disable: true
    depends_on:
      database:
        condition: service_healthy

  worker:
    <<: *crawler
    restart: unless-stopped
    stop_grace_period: 30s
    volumes:
      - ./sources:/sources:ro

  demo:
    <<: *crawler
    profiles: [demo]
    command: [demo]
    healthcheck:
      disable: true

volumes:
  database:
