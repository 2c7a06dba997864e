/**
 * What several formats share: log positions, and MySQL's and other databases' ways to write values.
 * Knows nothing of any one envelope.
 */
package dev.plumline.format.cdc;
