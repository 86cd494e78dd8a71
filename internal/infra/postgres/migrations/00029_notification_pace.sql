-- +goose Up

-- A delivery is written three times, and leaves two dead rows. By default they would be vacuumed only once they were
-- a fifth of a month's deliveries.
ALTER TABLE deliveries SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 50000);
