package dev.lockstep.kafka.internal;

import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.CharUtils;

/**
 * A source transaction, as its BEGIN and END have it. Times are in milliseconds since 1970.
 *
 * @param begun when the database began or committed it, whichever its BEGIN says
 * @param ended the same from its END, and no earlier
 * @param counts how many events it has, by Debezium's name for each table
 * @param from the offset of its BEGIN
 * @param offset that of its END
 * @param sent the timestamp of its END's record
 * @param sentAfter a record with an earlier timestamp was surely sent before that one
 * @param restarts when connectors that had restarted in the middle began it again
 */
record Transaction(
    String id,
    long begun,
    long ended,
    Map<String, Long> counts,
    long from,
    long offset,
    long sent,
    long sentAfter,
    List<Long> restarts) {
  /** The last restart; 0 if there was none. */
  long resentAt() {
    return restarts.isEmpty() ? 0 : restarts.get(restarts.size() - 1);
  }

  /** Which of the connector's runs has sent a record. All that came after the END count as one. */
  int runOf(long timestamp) {
    return (int) restarts.stream().filter(restart -> restart <= timestamp).count()
        + (timestamp > sent ? 1 : 0);
  }

  /** PostgreSQL's ids are {@code xid:lsn}, where the LSN changes from event to event. */
  static String idOf(String text) {
    int colon = text.indexOf(':');
    for (int i = 0; i < text.length(); i++) {
      if (i != colon && !CharUtils.isAsciiNumeric(text.charAt(i))) {
        return text;
      }
    }
    return colon < 0 ? text : text.substring(0, colon);
  }
}
