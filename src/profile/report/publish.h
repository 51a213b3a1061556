/* Merges the profile, and prints it, saves it or both. */
#ifndef NETBENCH_PROFILE_REPORT_PUBLISH_H
#define NETBENCH_PROFILE_REPORT_PUBLISH_H

enum occasion {
    PUBLISH_FINAL,   /* collective: printed and saved */
    PUBLISH_INTERIM, /* collective: printed */
    PUBLISH_FLUSH    /* this rank alone: saved in its own file */
};

void publish(enum occasion occasion);

#endif
