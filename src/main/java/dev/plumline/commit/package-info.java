/**
 * The protocol that makes each checkpoint, or a bounded run, one transaction exactly once; and its
 * operator. It handles receipts, never rows.
 */
package dev.plumline.commit;
