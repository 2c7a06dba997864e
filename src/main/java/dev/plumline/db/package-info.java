/**
 * Talks to a database: connections, retries, waits, quoting, and what an error means. It knows
 * nothing of tables or of the work schema.
 */
package dev.plumline.db;
