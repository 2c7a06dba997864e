/**
 * Writes rows to files, one directory per prefix, and makes them visible when told to. It knows
 * nothing of the ledger, which says when.
 */
package dev.plumline.export;
