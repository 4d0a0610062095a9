/* Threads, locks and condition variables, on Windows' own calls or on POSIX threads. */
#ifndef TR_THREAD_H
#define TR_THREAD_H

#include <stdbool.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef HANDLE tr_thread;
typedef SRWLOCK tr_mutex;
typedef CONDITION_VARIABLE tr_condition;
typedef DWORD tr_thread_result;
#define TR_THREAD_CALL WINAPI
#define TR_MUTEX_INIT SRWLOCK_INIT
#define TR_CONDITION_INIT CONDITION_VARIABLE_INIT

#define tr_mutex_lock AcquireSRWLockExclusive
#define tr_mutex_unlock ReleaseSRWLockExclusive
#define tr_mutex_destroy(mutex) ((void)(mutex))
#define tr_condition_wait(condition, mutex) SleepConditionVariableSRW(condition, mutex, INFINITE, 0)
#define tr_condition_signal WakeConditionVariable
#define tr_condition_broadcast WakeAllConditionVariable
#define tr_condition_destroy(condition) ((void)(condition))

static inline bool tr_thread_start(tr_thread *thread, tr_thread_result(TR_THREAD_CALL *run)(void *), void *user) {
    *thread = CreateThread(NULL, 0, run, user, 0, NULL);
    return *thread != NULL;
}

static inline void tr_thread_join(tr_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}
#else
#include <pthread.h>

typedef pthread_t tr_thread;
typedef pthread_mutex_t tr_mutex;
typedef pthread_cond_t tr_condition;
typedef void *tr_thread_result;
#define TR_THREAD_CALL
#define TR_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define TR_CONDITION_INIT PTHREAD_COND_INITIALIZER

#define tr_mutex_lock pthread_mutex_lock
#define tr_mutex_unlock pthread_mutex_unlock
#define tr_mutex_destroy pthread_mutex_destroy
#define tr_condition_wait pthread_cond_wait
#define tr_condition_signal pthread_cond_signal
#define tr_condition_broadcast pthread_cond_broadcast
#define tr_condition_destroy pthread_cond_destroy

static inline bool tr_thread_start(tr_thread *thread, tr_thread_result (*run)(void *), void *user) {
    return pthread_create(thread, NULL, run, user) == 0;
}

static inline void tr_thread_join(tr_thread thread) {
    pthread_join(thread, NULL);
}
#endif

#endif
