/**
 * Converters of dates, times and intervals, and the parsers of their spellings. They know nothing
 * of any producer's own encodings, and never read the clock.
 */
package dev.plumline.value.time;
