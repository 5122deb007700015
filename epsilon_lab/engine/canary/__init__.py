"""The canary audit: does a trainer keep the promise that it was priced for?"""
