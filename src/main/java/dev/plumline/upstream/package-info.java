/**
 * The database that a stream or a query comes from: the connection to it, and its catalog. {@code
 * Upstream} is the way in. It writes nothing there, and knows nothing of records or of the target.
 */
package dev.plumline.upstream;
