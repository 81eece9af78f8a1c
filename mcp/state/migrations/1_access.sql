CREATE TABLE users (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    is_admin BIGINT NOT NULL
);

INSERT INTO users (id, name, is_admin) VALUES (0, 'everyone', 0), (1, 'owner', 1);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    user_id BIGINT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    scopes TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE grants (
    user_id BIGINT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    repo_id BIGINT NOT NULL,
    level TEXT NOT NULL,
    PRIMARY KEY (user_id, repo_id)
);

CREATE TABLE milestones (
    name TEXT PRIMARY KEY
);
