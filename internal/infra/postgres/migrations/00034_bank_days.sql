-- +goose Up

-- The days that are over, and of which a bank has told every entry in one currency.
CREATE TABLE bank_days (
    channel  text NOT NULL,
    currency text NOT NULL,
    date     date NOT NULL,
    tenant   text COLLATE "C" NOT NULL REFERENCES tenants,
    PRIMARY KEY (channel, currency, date)
);

-- Whether the bank has told every entry of those days, so that what is not among them did not happen.
CREATE FUNCTION bank_has_stated(of_channel text, in_currency text, first date, last date) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (SELECT count(*) > last - first FROM bank_days
        WHERE channel = of_channel AND currency = in_currency AND date BETWEEN first AND last);
