/**
 * A text file as UTF-8 bytes with lookahead, and the places of its records. Knows nothing of where
 * a record ends, beyond line breaks.
 */
package dev.plumline.format.text;
