/**
 * A record as a source found it, and as it is once parsed. Knows nothing of tables, or of any one
 * format or source.
 */
package dev.plumline.message;
