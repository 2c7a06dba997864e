package dev.plumline.format.parquet;

import dev.plumline.message.Rejects;

/** Why the rest of a file cannot be read. Unchecked, since it passes through parquet-java. */
final class ParquetDamage extends RuntimeException {
  private static final long serialVersionUID = 1L;

  ParquetDamage(String reason) {
    super(reason);
  }

  static void require(boolean holds, String reason) {
    if (!holds) {
      throw new ParquetDamage(reason);
    }
  }

  /** Our own reason, or else the library's. */
  static String reasonOf(Throwable failure) {
    Throwable cause = failure;
    while (!(cause instanceof ParquetDamage) && cause.getCause() != null) {
      cause = cause.getCause();
    }
    String message = cause.getMessage();
    if (cause instanceof ParquetDamage) {
      return String.valueOf(message);
    }
    return "is damaged ("
        + (message == null ? cause.getClass().getSimpleName() : Rejects.quoted(message))
        + ")";
  }
}
