-- +goose Up

-- From a reset of their second factors until they add one, an operator's password works only with the reset's link.
ALTER TABLE operators ADD awaits_factor_link boolean NOT NULL DEFAULT false;

-- What operators have yet to be told about their own accounts. A row is deleted once it is mailed, and replaced by a
-- later one of its kind, so a tenant with no mail server has at most a few for each operator.
CREATE TABLE operator_alerts (
    operator    text COLLATE "C" NOT NULL REFERENCES operators,
    kind        text NOT NULL,
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants,
    recipient   text NOT NULL,
    happened_at timestamptz NOT NULL,
    mail_at     timestamptz NOT NULL,
    PRIMARY KEY (operator, kind)
);
