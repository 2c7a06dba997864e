/**
 * CSV: finds a file's header and delimiter, and cuts it into rows of text. Knows nothing of types.
 */
package dev.plumline.format.csv;
