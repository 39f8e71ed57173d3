# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env && docker compose up --detach --build
# Any LESIONWISE_* setting may go in .env too. See docs/deployment.md.
name: lesionwise

services:
  app:
    build: .
    env_file:
      - path: .env
        required: false
    environment:
      LESIONWISE_DATABASE_URL: postgresql://lesionwise@postgres/lesionwise
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
    ports:
      - 127.0.0.1:8000:8000 # other machines come through a TLS proxy
    volumes:
      - data:/data
      - backups:/backups
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped
    logging: &rotated
      driver: local

  postgres:
    image: postgres:17-bookworm
    # By default Postgres logs the row and the statement behind an error.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: lesionwise
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lesionwise]
      interval: 5s
      retries: 24
    shm_size: 256mb
    restart: unless-stopped
    logging: *rotated

volumes:
  data:
  backups:
  postgres:
