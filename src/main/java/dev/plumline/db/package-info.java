/** Talking to a database: connections, retries, waits and quoting. Imports {@code config}. */
package dev.plumline.db;
