"""A Kerberos realm, for a network namespace of the test's own."""

# The password of nobody is "word".
KDC = """
    export KRB5_CONFIG=$PWD/krb5.conf KRB5_KDC_PROFILE=$PWD/krb5.conf
    printf '%s\\n' [libdefaults] default_realm=TEST [realms] 'TEST = {' kdc=127.0.0.1 \\
        database_name=$PWD/principals key_stash_file=$PWD/stash '}' >krb5.conf
    kdb5_util create -s -P master && kadmin.local addprinc -pw word nobody &&
        krb5kdc -P $PWD/kdc.pid
"""
