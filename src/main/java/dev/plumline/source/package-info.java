/**
 * What all sources share: the {@code Connector} that each kind implements, and the reader that
 * wraps each kind's own. It knows no particular kind.
 */
package dev.plumline.source;
