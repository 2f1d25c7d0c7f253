# Crewroom on one computer: two web servers behind nginx, two workers and a scheduler. See docs/production.md.
# It reads .env beside this file, and certificate.pem and key.pem in certificates/.

name: crewroom

x-crewroom: &crewroom
  image: crewroom
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["files:/var/lib/crewroom"]
  env_file: [.env]
  environment:
    DATABASE_URL: postgres://crewroom:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres:5432/crewroom
    REDIS_URL: redis://redis:6379/0
    CREWROOM_DATA_DIR_IS_SHARED: "true"
    CREWROOM_TRUSTED_PROXIES: 172.28.84.10

x-role: &role
  <<: *crewroom
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, crewroom, ready, --port, "8420"]
    interval: 15s
    timeout: 15s
    start_period: 60s

services:
  migrate:
    <<: *crewroom
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  # Their addresses are fixed because nginx looks a name up only when it starts.
  web-1:
    <<: *role
    command: [web, --host, 0.0.0.0]
    networks: {default: {ipv4_address: 172.28.84.11}}

  web-2:
    <<: *role
    command: [web, --host, 0.0.0.0]
    networks: {default: {ipv4_address: 172.28.84.12}}

  worker-1:
    <<: *role
    command: [worker, --health-port, "8420"]

  worker-2:
    <<: *role
    command: [worker, --health-port, "8420"]

  scheduler:
    <<: *role
    command: [scheduler, --health-port, "8420"]

  nginx:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    networks: {default: {ipv4_address: 172.28.84.10}}
    volumes:
      - ./nginx.conf:/sample.conf:ro
      - ./certificates:/etc/ssl/crewroom:ro
    command:
      - sh
      - -c
      - >-
        sed -e s/127.0.0.1:8420/172.28.84.11:8420/ -e s/127.0.0.1:8421/172.28.84.12:8420/ /sample.conf
        > /etc/nginx/conf.d/default.conf && exec nginx -g 'daemon off;'

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256m
    environment:
      POSTGRES_USER: crewroom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crewroom]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.0
    restart: unless-stopped
    command: [redis-server, --save, ""] # it holds no work
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

networks:
  default:
    ipam:
      config: [{subnet: 172.28.84.0/24, ip_range: 172.28.84.128/25}]

volumes:
  database:
  files:
