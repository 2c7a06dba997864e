/**
 * Applies staged rows to the targets, and finds, parks or rejects those that the database refuses.
 * It works inside a transaction that it neither begins nor ends.
 */
package dev.plumline.merge;
