/* A notice is how a rule tells the list of alerts what it has found. Most are made on a worker and taken by the main
 * thread. A notice has one owner at a time. */
#pragma once

#include "alerts/alert.h"

enum notice_kind {
    NOTICE_RAISED,        /* the rule has just become pending or firing */
    NOTICE_STILL_PENDING, /* with a new value */
    NOTICE_STILL_FIRING,  /* with a new value */
    NOTICE_WITHDRAWN,     /* it was pending, and has come to nothing */
    NOTICE_RESOLVED,      /* it was firing */
};

struct notice {
    enum notice_kind kind;
    struct alert_subject subject;
    struct alert *alert; /* owned; NOTICE_RAISED has only this, and NOTICE_STILL_FIRING may bring newer evidence */

    double value;
    bool is_complete;
    bool has_abated; /* the value is known to be below the threshold */
    uint64_t unix_ns;
    enum resolution resolution; /* only for NOTICE_RESOLVED */
};

struct notice *notice_of_alert(struct alert *taken);
void notice_free(struct notice *notice);
