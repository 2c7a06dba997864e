/**
 * Converters of booleans, bits, bytes, UUIDs and network addresses. They know nothing of base64 or
 * any other encoding that a format chooses.
 */
package dev.plumline.value.binary;
